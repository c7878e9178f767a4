data: rows.csv
columns:
  id: id
  group: city
exclude:
- Other
classes:
  Waste: garbage, trash, recycling, litter, dumpster, rubbish
  Trees: oak, maple, pruning, stump, trunk, willow
  Roads: pothole, asphalt, pavement, sidewalk, repave, crack
  Water: sewer, hydrant, flooding, drain, leak, pipe
  Noise: loud, music, party, siren, drums, shouting
judges:
- local
- name: openai
  model: openai/gpt-4o-mini
  api_base: http://127.0.0.1:44875/v1

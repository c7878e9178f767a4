data: rows.csv
columns:
  id: id
  group: city
exclude:
- Other
classes:
  Waste: garbage, trash, recycling, litter, dumpster, rubbish
  Trees: oak, maple, pruning, stump, trunk, willow, clippings, leaves, bagged, brush,
    twigs, mulch
  Roads: pothole, asphalt, pavement, sidewalk, repave, crack
  Water: sewer, hydrant, flooding, drain, leak, pipe
  Noise: loud, music, party, siren, drums, shouting
judges:
- local
- openai/gpt-6-luna

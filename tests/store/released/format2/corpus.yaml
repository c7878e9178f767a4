data: rows.csv
columns:
  id: id
  group: city
classes:
- Waste
- Trees
- Roads
- Water
- Noise
judges:
- name: openai
  model: openai/gpt-4o-mini
  api_base: http://127.0.0.1:40515/v1

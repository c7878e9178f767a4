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
mask: true
split: true
judges:
- openai/gpt-4o-mini

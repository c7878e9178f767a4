data: rows.csv
columns:
  id: id
classes:
- Waste
- Trees
- Roads
- Water
- Noise
judges: []

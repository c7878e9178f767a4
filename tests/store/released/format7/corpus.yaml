data: rows.csv
classes:
- Waste
- Trees
- Roads
- Water
- Noise
columns:
  id: id
exclude:
- Other
judges:
- name: truth
  column: truth

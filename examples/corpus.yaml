# Model-written requests to three invented cities. See README.md in this folder.
data: requests.csv
columns: {text: text, label: label, id: id, group: city, native: category}
exclude: [Other]
rubric: mc311
judges:
  - local

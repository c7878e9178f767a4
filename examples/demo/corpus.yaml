# The example corpus, with one model's three blind readings as a panel. See ../README.md.
data: requests.csv
columns: {text: text, label: label, id: id, group: city, native: category}
exclude: [Other]
rubric: mc311
judges:
  - {name: plain, column: plain}
  - {name: broad, column: broad}
  - {name: narrow, column: narrow}
predictions: [naive_bayes, svm]

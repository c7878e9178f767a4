"""What an array is over. Each name is a plain array: it tells the reader, and nothing checks it.

| Name | One entry for each | Listed in |
|---|---|---|
| ByRow | audited row | `Corpus.rows` |
| ByText | audited row, and after them each row that needs a class | `Corpus.texts` |
| ByLabel | recorded label of an audited row, which may have several | `Corpus.labels` |
| ByLine | label, and after them each that has gone since a sample's frame was made | `Frame` |
| ByVersion | label, and after them each relabelled one as it was | `ProxyModel.versions` |

So a row has the same place in the first two, and a label in the last three. `Labels.spread` turns rows into labels,
and `Labels.first` labels into rows. An array of places is named for what it points to: `rows`, `labels`, `lines` or
`versions`.
"""

import numpy as np

ByRow = np.ndarray
ByText = np.ndarray
ByLabel = np.ndarray
ByLine = np.ndarray
ByVersion = np.ndarray

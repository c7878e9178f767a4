"""The usual cleanlab pipeline, as a process of its own: cleanlab_pipeline.py ROWS.csv OUT.csv"""

import sys

import pandas as pd
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

if __name__ == "__main__":
    rows = pd.read_csv(sys.argv[1], keep_default_na=False)
    labels = pd.factorize(rows["label"], sort=True)[0]
    vectors = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(rows["text"].tolist())
    inclusion_probabilities = cross_val_predict(
        LogisticRegression(max_iter=400), vectors, labels, cv=5, method="predict_proba"
    )
    flagged = find_label_issues(labels, inclusion_probabilities, n_jobs=1)
    pd.DataFrame({"support": get_label_quality_scores(labels, inclusion_probabilities), "flagged": flagged}).to_csv(
        sys.argv[2]
    )

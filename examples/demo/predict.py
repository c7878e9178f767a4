"""Write two classifiers' predictions into requests.csv. Each city's come from models trained on the other two."""

from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

CLASSIFIERS = {
    "naive_bayes": make_pipeline(CountVectorizer(stop_words="english"), MultinomialNB()),
    "svm": make_pipeline(TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5)), LinearSVC(random_state=0)),
}

if __name__ == "__main__":
    path = Path(__file__).with_name("requests.csv")
    table = pd.read_csv(path, dtype=str)
    rows = table[table["label"] != "Other"]
    for name, classifier in CLASSIFIERS.items():
        predicted = cross_val_predict(
            classifier, rows["text"], rows["label"], groups=rows["city"], cv=LeaveOneGroupOut()
        )
        table[name] = pd.Series(predicted, index=rows.index)
    table.to_csv(path, index=False, lineterminator="\n")

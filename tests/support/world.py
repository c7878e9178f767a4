"""A user's folder over the months, with the truth of every text, and each thing that the user may do next."""

import json

import numpy as np
import pandas as pd
import yaml

import casekit
from casekit.store.log import RULE
from tests.support import bulk, page, planted

COLUMNS = ["id", "text", "label", "date", "desk"]


class World:
    """`truth` has each text's one right class. `seen` has, for each answered text, the classes that it settles.

    On a text that is `ruled`, people keep any label that does not fit as a house rule.
    """

    def __init__(self, folder, vendor, seed):
        self.folder, self.vendor, self.seed, self.rng = folder, vendor, seed, np.random.default_rng(seed)
        self.classes, self.excluded = list(planted.CLASSES), []
        self.files, self.truth, self.seen, self.sheets = {}, {}, {}, []
        self.mapping, self.ruled = {}, set()
        self.slips = seed % 2 / 20
        self.names = iter(range(1, 1000))
        vendor.answer = lambda text: json.dumps({"labels": self.fitting(text)})
        self.add_file()

    @property
    def rows(self):
        """The audited ones."""
        rows = pd.concat(self.files.values(), keys=self.files, names=["file", None]).reset_index(level=0)
        return rows[~rows["label"].isin(self.excluded)].reset_index(drop=True)

    @property
    def rate(self):
        return (self.rows["label"] != self.rows["text"].map(self.truth)).mean()

    @property
    def by_rule(self):
        """The part of `rate` that is no mistake."""
        rows = self.rows
        return ((rows["label"] != rows["text"].map(self.truth)) & rows["text"].isin(self.ruled)).mean()

    def fitting(self, text):
        return [name for name in self.classes if name == self.truth[text]]

    def ticks(self, text, label=None):
        """Blind, a slip ticks any class. With the `label` in view, it presses the other key."""
        fitting = self.fitting(text)
        if self.rng.random() >= self.slips:
            return RULE if label and label not in fitting and text in self.ruled else fitting
        if label and label not in fitting:
            return [label]
        return [str(self.rng.choice([name for name in self.classes if name != label]))]

    def study(self):
        for name, frame in self.files.items():
            frame.to_csv(self.folder / name, index=False)
        settings = {
            "data": list(self.files),
            "columns": {"time": "date", "group": "desk"},
            "classes": self.classes,
            "exclude": self.excluded,
            "mapping": {old: new for old, new in self.mapping.items() if new in self.classes},
            "judges": [self.vendor.judge()],
        }
        (self.folder / "corpus.yaml").write_text(yaml.safe_dump(settings))
        return casekit.load(self.folder)

    # What a user does with casekit.

    def judge(self):
        self.study().judge(yes=True, keep_going=True)

    def sample(self):
        self.study().judge(sample=int(self.rng.choice([60, 120])), yes=True, keep_going=True)

    def each_group(self):
        """By a panel, on the page or on a sheet."""
        way = self.rng.integers(3)
        if way == 0:
            self.study().judge(sample=60, each_group=True, yes=True, keep_going=True)
        elif way == 1:
            self.page(40, each_group=True)
        else:
            self.send_sheet(each_group=True), self.return_sheet()

    def worst(self):
        self.study().judge(worst=int(self.rng.choice([20, 60])), yes=True, keep_going=True)

    def page(self, answers=None, queue="measure", each_group=False):
        count = self.rng.choice([0, 10, 50]) if answers is None else answers
        with page.opened(self.study(), self.seed, each_group) as session:
            for text, item in page.answer_on(session, lambda text, item: self.ticks(text, item.label), count, queue):
                self._saw(text, item.choices if item.lineup else item.labels)

    def fix_queue(self):
        self.page(10, "fix")

    def decide_in_bulk(self):
        """Unread, a whole file is kept, or the rows that belong in one class are moved there with a few that do not."""
        rows = self.rows
        if self.rng.random() < 0.5:
            return bulk.decide(self.study(), rows["text"][rows["file"] == self._a_file()[0]])
        to = self.classes[0]
        chosen = (rows["text"].map(self.truth) == to) | (self.rng.random(len(rows)) < 0.03)
        bulk.decide(self.study(), rows["text"][chosen & (rows["label"] != to)], to)

    def send_sheet(self, rows=60, each_group=False):
        path = self.folder / f"sheet-{(number := next(self.names))}.csv"
        self.study().review_out(path, rows=rows, seed=100 * self.seed + number, each_group=each_group)
        self.sheets.append((path, list(self.classes)))

    def return_sheet(self):
        """One that went out before the classes changed is lost."""
        if not self.sheets:
            self.send_sheet()
        path, classes = self.sheets.pop()
        if classes != self.classes:
            return
        sheet = pd.read_csv(path, dtype=str)
        if not sheet["text"].isin(self.rows["text"]).mean() > 0.5:
            return
        sheet.assign(**{"class 1": ["".join(self.ticks(text)) or "none" for text in sheet["text"]]}).to_csv(
            path, index=False
        )
        self.study().review_in(path, reviewer="sheet")
        for text in sheet["text"]:
            self._saw(text, classes)

    def second_look(self):
        study, path = self.study(), self.folder / f"second-{next(self.names)}.csv"
        if (human := study.headline().human) and human.second_look:
            study.review_out(path, queue="second-look")
            sheet = pd.read_csv(path, dtype=str).dropna(subset="item")
            cells = ["".join(self.ticks(*pair)) or "none" for pair in zip(sheet["text"], sheet["label"], strict=True)]
            sheet.assign(**{"class 1": cells}).to_csv(path, index=False)
            study.review_in(path, reviewer="sheet")

    def fix(self):
        study, name = self.study(), f"fixed-{next(self.names)}.csv"
        by_panel = self.rng.random() < 0.5 and any(judge.status == "certified" for judge in study.floors().judges)
        study.fix(self.folder / name, accept="panel" if by_panel else None)
        self.files = {name: pd.read_csv(self.folder / name, dtype=str)[COLUMNS]}

    def fill(self):
        """A file comes with no labels. The panel reads some of it, and a model fills it. Only the store says so."""
        frame = planted.month(2, 0, 30, number := next(self.names))
        frame = frame.assign(id=f"{number}/" + frame["id"], text=frame["text"] + f"/{number}", label="", desk="main")[
            COLUMNS
        ]
        self.truth |= dict(zip(frame["text"], self.rng.choice(self.classes, len(frame)).tolist(), strict=True))
        self.files[name := f"month-{number}.csv"] = frame
        self.study().judge(unsorted=5, yes=True)
        self.files[name] = self.study().fix(accept="suggested").frame[COLUMNS].tail(len(frame))
        assert self.files[name]["label"].isin(self.classes).all()

    # What a user does to the data.

    def add_file(self):
        number = next(self.names)
        frame = planted.month(len(self.truth) // 100 % 12 + 1, 0, int(self.rng.choice([20, 150, 300])), number)
        frame = frame.assign(id=f"{number}/" + frame["id"], text=frame["text"] + f"/{number}")
        if not self.files:
            frame = planted.month(1, 0, 300)
        right = self.rng.choice(self.classes, len(frame))
        self.truth |= dict(zip(frame["text"], right.tolist(), strict=True))
        slips = self.rng.random(len(frame)) < self.rng.choice([0.02, 0.2, 0.45])
        label = np.where(slips, self.rng.choice(self.classes, len(frame)), right)
        place = np.arange(len(frame))  # the small desks have the most slips
        desk = np.select([slips & (place % 2 == 0), place % 20 == 1], ["night", "weekend"], "main")
        self.files[f"month-{number}.csv"] = frame.assign(label=label, desk=desk)[COLUMNS]

    def add_house_rule(self):
        """A file comes from a desk that files one class's texts under another on purpose."""
        self.add_file()
        name, frame = [*self.files.items()][-1]
        ruled = frame["text"].map(self.truth) == self.classes[1]
        self.ruled |= set(frame["text"][ruled])
        self.files[name] = frame.assign(label=frame["label"].mask(ruled, self.classes[0]))

    def relabel(self):
        """Mends some wrong labels, whether or not anyone answered them, or spoils some right ones."""
        name, frame = self._a_file()
        new = frame["text"].map(self.truth) if self.rng.random() < 0.7 else self.classes[0]
        self.files[name] = frame.assign(label=frame["label"].mask(self.rng.random(len(frame)) < 0.1, new))

    def delete(self):
        """Half of a file's wrong rows, or a few of any kind, or all of it."""
        (name, frame), how = self._a_file(), self.rng.integers(3)
        wrong = frame["label"] != frame["text"].map(self.truth)
        self.files[name] = frame[self.rng.random(len(frame)) > (0.5 * wrong if how else 0.05)]
        if how == 2 and (self.rows["file"] != name).sum() > 100:
            del self.files[name]

    def duplicate(self):
        """A misfiled text, until it is a fifth of its file."""
        name, frame = self._a_file()
        worst_first = frame.iloc[np.argsort(frame["label"].to_numpy() == frame["text"].map(self.truth).to_numpy())]
        copies = worst_first.iloc[[0] * (len(frame) // 4)]
        number = next(self.names)
        self.files[name] = pd.concat(
            [frame, copies.assign(id=[f"{number}/{i}" for i in range(len(copies))])], ignore_index=True
        )

    def exclude(self):
        if len(self.classes) > 3:
            self.excluded.append(self.classes.pop())

    def merge(self):
        if len(self.classes) > 3:
            gone, into = self.classes.pop(), self.classes[0]
            self._call(gone, into)

    def rename(self):
        self._rename(self.classes[1], f"Class {next(self.names)}")

    def edit_in_steps(self):
        """With a page open, a class is renamed, and only then mapped; and the rest of a file is saved late."""
        before, whole = self.study().headline().human, dict(self.files)
        with page.opened(self.study(), self.seed) as session:
            name, frame = self._a_file()
            old, new = self.classes[1], f"Class {next(self.names)}"
            self.files[name] = frame[: len(frame) // 2 + 1]
            for step in (lambda: None, lambda: self.files.update(whole), lambda: self._rename(old, new)):
                step()
                self.study()
                page.followed(session)
                session.next(session.tab("model", "model"), "measure")
            self.mapping = {earlier: new if now == old else now for earlier, now in self.mapping.items()} | {old: new}
            self.seen = {text: {new if name == old else name for name in seen} for text, seen in self.seen.items()}
            after = self.study().headline().human
        assert (before and before.at_random) == (after and after.at_random), "looking cost an answer"

    def _rename(self, old, new):
        self.classes[self.classes.index(old)] = new
        self._call(old, new)

    def _call(self, old, new):
        self.files = {name: frame.replace({"label": {old: new}}) for name, frame in self.files.items()}
        self.truth = {text: new if right == old else right for text, right in self.truth.items()}

    def _a_file(self):
        name = str(self.rng.choice(list(self.files)))
        return name, self.files[name]

    def _saw(self, text, classes):
        self.seen[text] = self.seen.get(text, set()) | set(classes)

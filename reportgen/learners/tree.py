"""A tree of at most two levels, with round cut points. Every such tree on the likeliest modifiers is tried, and the one
with the best estimated value on MiLD-tuned's stacked benefit is kept. Part of each patient's own residual is added, to
sharpen steps. Each question must earn a charge, so the tree often has one split, or none.
"""

import numpy as np

from reportgen.learning.benefit_sample import benefit_sample
from reportgen.learning.questions import best_questions, stakes
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.learning.tuned import ONE_ARM
from reportgen.policies.tree import Branch, Path, TreeScore, reaching

ABOUT = {"label": "Tree", "weighs_burden": True, "asks_only_for_used": True, "rounds": True, "linear": False}


def fit(training: TrainingSet) -> Fitted:
    sample, net = benefit_sample(training), stakes(training).net
    root, *followers = best_questions(training, most=3)
    if root is None:
        return training.one_arm(int(np.argmax(sample.weights @ net)), ONE_ARM)

    def leaf(arm: int, path: Path) -> float:
        weights = sample.weights * reaching(path, sample.features)
        return float(weights @ net[:, arm] / (weights.sum() or 1.0))

    def after(arm: int, answer: bool) -> Branch | float:
        path, question = ((root, answer),), followers[answer]
        if question is None:
            return leaf(arm, path)
        no, yes = (leaf(arm, (*path, (question, second))) for second in (False, True))
        return Branch(question=question, no=no, yes=yes)

    return Fitted(
        training.policy(
            [
                TreeScore(
                    arm=label,
                    intercept=0,
                    root=Branch(question=root, no=after(arm, False), yes=after(arm, True)),
                )
                for arm, label in enumerate(training.cohort.arm_labels[1:], 1)
            ]
        )
    )

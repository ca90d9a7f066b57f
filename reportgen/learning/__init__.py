"""What the learners share: a training set, its first-stage estimates, and the steps common to several methods."""

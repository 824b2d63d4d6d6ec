import streamlit as st

from ensemble_core.methods.gradient_boosting import gradient_boost
from ensemble_ui.controls.page import Page, source
from ensemble_ui.views.gradient_boosting import VIEW

page = Page(VIEW)
page.sidebar()
page.headline()
page.player()
page.presets()

st.subheader("How it works", anchor=False)
st.markdown(r"""
Gradient boosting is gradient descent in which the thing that moves is the fit $F$ itself. It starts from the
best constant. At each training point, the **negative gradient** $r = -\partial L / \partial F$ says which way
$F$ should move. A small tree fitted to $r$ spreads that advice to every other place.

- **The loss decides who pulls hardest.** Under squared loss $r$ is the residual $y - F$, so one wild point
  outpulls many ordinary ones. Huber's loss caps the pull, and absolute loss makes all pulls equal. Quantile
  loss pulls harder one way, so the fit settles above a chosen share of the points.
- **For classes, $F$ is a score**: the log-odds under log loss, where $r = y - p$. Exponential loss gives
  AdaBoost's weights. With more than two classes, each has its own score and its own tree in every round.
- **The tree chooses the leaves; the loss chooses their steps.** A step $\gamma$ is the mean of $r$ only for
  squared loss.
- **A small learning rate** needs more rounds and usually reaches a lower held-out loss. Fitting each tree to
  a random share of the rows can help too.
- **More rounds can hurt.** Training loss keeps falling after held-out loss has turned. The best round is
  marked for you to see; to choose it in earnest, use a validation set and keep the test set apart.

**Newton boosting**, XGBoost's form, also uses the loss's curvature. With $G$ and $H$ the sums of a leaf's
gradients and curvatures, its step is $-G / (H + \lambda)$, so $\lambda$ holds back leaves that have few
points.
""")
source(gradient_boost)

import streamlit as st

from ensemble_core.methods.bagging import bag
from ensemble_ui.controls.page import Page, source
from ensemble_ui.views.bagging import SAMPLINGS, VIEW

page = Page(VIEW)
page.sidebar()
page.headline()
page.player()
page.presets()

st.subheader("How it works", anchor=False)
st.markdown(r"""
A flexible model learns the accidents of its sample along with the pattern. Members fitted to different
samples learn different accidents, which partly cancel in the vote. If each has variance $\sigma^2$ and any
two have correlation $\rho$, the mean of $T$ has variance $\rho\sigma^2 + (1 - \rho)\sigma^2 / T$. Their bias
stays.

- **More members do not overfit**, but they cannot remove the $\rho\sigma^2$ that all of them share. Forests
  lower $\rho$ by drawing features as well.
- **A stable learner gains little.** A linear model, or fifteen neighbours, hardly varies to begin with.
- **Out-of-bag error is nearly free.** A bootstrap misses a point with chance $(1 - 1/n)^n$, about 37%.
  Judging each point by only the members that missed it estimates test error with no test set. Early on it
  runs high, because each point has few judges.
- **Hard voting** counts the members' labels and **soft voting** averages their probabilities. They are the
  same for full trees, whose leaves are pure.
- **A bootstrap is a set of weights**, such as (2, 1, 0, 1). Boosting chooses its weights on purpose.

The six samplings differ in what they leave to chance:
""")
st.markdown("\n".join(f"- {each.watch}" for each in SAMPLINGS.values()))
source(bag)

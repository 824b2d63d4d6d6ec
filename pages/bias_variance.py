import streamlit as st

from ensemble_core.analysis import squared_decomposition, zero_one_decomposition
from ensemble_ui.controls.page import Page, source
from ensemble_ui.views.bias_variance import VIEW

page = Page(VIEW)
page.sidebar()
page.headline()
page.player()
page.presets()

st.subheader("Three sources of error", anchor=False)
st.markdown(r"""
Fit the same method to many training sets, and call the average fit $\bar f$. At any point, with $f^*$ the
truth,

$$
\mathbb{E}\,(y - f)^2 = \underbrace{\mathbb{E}\,(y - f^*)^2}_{\text{noise}}
+ \underbrace{(\bar f - f^*)^2}_{\text{bias}^2} + \underbrace{\mathbb{E}\,(f - \bar f)^2}_{\text{variance}}
$$

- **Bias** is the error that every fit shares: the model is too stiff. Boosting lowers it, because each member
  corrects what is left.
- **Variance** is how much a fit depends on its sample. Bagging lowers it. The mean of $T$ members of variance
  $s^2$ and correlation $\rho$ has variance $\rho s^2 + (1 - \rho) s^2 / T$, and a member's bias.
- **Noise** is the floor. Real data hides the truth, so there it cannot be told apart from bias.

**The dartboards** are drawn from the fits. The centre of the darts lies $\sqrt{\text{bias}^2}$ from the bull,
their mean squared spread is the variance, and their pattern is a projection of how the fits differ.

**For classes**, the Brier score splits in the same way. 0/1 loss does not. Its bias is the extra error of the
commonest vote; where that vote is wrong, a fit that strays from it can be right, so some variance *helps*.
""")

source(squared_decomposition, zero_one_decomposition)

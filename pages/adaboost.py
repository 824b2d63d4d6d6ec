import streamlit as st

from ensemble_core.methods.adaboost import adaboost, adaboost_r2
from ensemble_ui.controls.page import Page, source
from ensemble_ui.views.adaboost import VIEW

page = Page(VIEW)
page.sidebar()
page.headline()
page.player()
page.presets()

st.subheader("How it works", anchor=False)
st.markdown(r"""
AdaBoost builds $F = \sum_m \alpha_m G_m$ one member at a time, so as to lower the **exponential loss**
$\sum_i \exp(-y_i F(x_i))$. A point's weight is its share of that loss, so the points that the vote gets most
wrong count most.

- **Why that say?** Adding a member with error $e$ multiplies the loss by
  $Z = (1 - e)\exp(-\alpha) + e\exp(\alpha)$, which is least at $\alpha = \tfrac12 \ln\frac{1 - e}{e}$.
- **Why must the next member differ?** With two classes and a learning rate of 1, reweighting leaves exactly
  half of the weight on the last member's mistakes. Using it again would be tossing a coin.
- **Why does training error fall?** Each mistake adds at least 1 to the loss, so with two classes the error is
  at most $Z_1 Z_2 \cdots Z_m$.
- **Why go on at zero error?** A point's **margin**, $y F / \sum \alpha$, is its lead in the vote. The
  smallest margins go on growing, even as the median often falls.
- **When does it fail?** A wrong label is the hardest point to fit, so it gathers weight and bends the vote.
  And a sum of stumps is a function of $x_1$ plus a function of $x_2$, which XOR is not.

With $K$ classes (SAMME), $\alpha$ gains $\tfrac12 \ln(K - 1)$, and a member need only beat guessing.
For a numeric target (AdaBoost.R2), a loss between 0 and 1 stands in for a mistake, and the members' weighted
median for their vote. Given the same members, scikit-learn's classifier reports twice this $\alpha$ and
predicts the same.
""")
source(adaboost if page.data is None or page.data.n_classes else adaboost_r2)

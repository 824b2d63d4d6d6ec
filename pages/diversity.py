import streamlit as st

from ensemble_core.analysis.ambiguity import squared_ambiguity, vote_ambiguity
from ensemble_core.analysis.pairs import all_pairs
from ensemble_ui.controls.page import Page, source
from ensemble_ui.views.diversity import VIEW

page = Page(VIEW)
page.sidebar()
page.headline()
page.player()
page.presets()

st.subheader("Good, and different", anchor=False)
st.markdown(r"""
Average members $G_t$ with weights $w_t$ that sum to 1. The ensemble $f = \sum_t w_t G_t$ then obeys, at every
point,

$$
\underbrace{(y - f)^2}_{\text{ensemble error}} = \underbrace{\sum_t w_t (y - G_t)^2}_{\text{member error}}
- \underbrace{\sum_t w_t (G_t - f)^2}_{\text{ambiguity}}
$$

Ambiguity is never negative, so an average is never worse than its average member. That does not make more
ambiguity better: whatever makes members differ tends to raise their error too. The **Mixer** shows the trade.

- **For classes** the same holds for the Brier score of the mean probability, and for the cross-entropy of
  the normalised geometric mean. Full trees give probabilities of 0, so cross-entropy first spreads 5% evenly.
- **A majority vote** has no such guarantee. Dissent from a right vote is *good* diversity: those mistakes
  cost nothing. Members who are right but outvoted are *bad* diversity.
- **Pairs** of members are compared by four counts. ρ, Q and κ are 1 for identical members and 0 for
  independent ones, and are undefined when their denominator is 0. Counting labels and counting right and
  wrong give the same disagreement for two classes, but the other measures can differ even in sign.
""")

source(squared_ambiguity, vote_ambiguity, all_pairs)

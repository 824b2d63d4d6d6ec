import streamlit as st

from ensemble_ui.controls.page import Page
from ensemble_ui.scenes.compare.scoreboard import scoreboard_csv
from ensemble_ui.views.compare import VIEW

page = Page(VIEW)
page.sidebar()
page.headline()
built = page.player()
if built and page.plan and page.plan.draws:
    table = scoreboard_csv(page.plan.columns, built.figures)
    st.download_button(
        "Download the scoreboard (CSV)", table, "scoreboard.csv", "text/csv", on_click="ignore"
    )
page.presets()

st.subheader("Comparing fairly", anchor=False)
st.markdown("""
Every column gets the same training points and the same test points. Pick one method twice to see what one
setting does, and give columns (c) and (d) a method to compare up to four.

- A **round** adds one member, but members differ: a stump is far less work than a full tree. A method with
  fewer rounds than the others waits at its last.
- The **map** shades the places where two methods answer differently. They are mostly near the boundary, and
  far from any data, where each method's habits decide.
- The **scoreboard** repeats the whole experiment with other seeds. A toy set is drawn afresh. A real set or a
  file is split afresh, and since those splits share rows, its interval is narrower than it should be.

Trying many settings and keeping the one with the lowest test error flatters it. Check it on new seeds.
""")

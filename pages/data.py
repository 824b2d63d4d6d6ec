from functools import partial

import streamlit as st

from ensemble_core.data import REAL
from ensemble_ui.export.tables import points_csv
from ensemble_ui.shell.page import Page
from ensemble_ui.shell.upload import file_controls, file_preview

page = Page("data")
page.sidebar()
page.headline()
sources, plot = st.columns([3, 5], gap="medium")

with plot:
    page.player(drawing=True, drawing_open=True)

with sources.container(key="sources"):
    st.markdown("**Draw** on the plot. Start from any toy set, or from nothing:")
    with st.container(horizontal=True, gap="xsmall"):
        for id, label in {"blank": "Empty plane", "blank-curve": "Empty curve"}.items():
            st.button(label, on_click=page.choose, args=({"dataset": id},))
        if data := page.data:
            st.download_button(
                "Save CSV", partial(points_csv, data), "points.csv", "text/csv", on_click="ignore"
            )

    st.markdown("**Pick a real set**, then its features in the sidebar:")
    with st.container(horizontal=True, gap="xsmall"):
        for id, real in REAL.items():
            st.button(real.title, on_click=page.choose, args=({"dataset": id},))

    st.markdown("**Open your own table**:")
    file_controls()

file_preview()

page.explanation()

"""The page around the player: Streamlit's frame, the regions, and in `web/` the script that updates them."""

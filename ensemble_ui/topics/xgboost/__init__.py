"""The XGBoost and LightGBM page: Newton boosting, and how the two libraries grow their trees."""

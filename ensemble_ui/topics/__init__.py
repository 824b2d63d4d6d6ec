"""One package for each page: its settings, metrics, scene, captions, presets and explanation."""

from ensemble_ui.topics.topic import Topic

# The navigation, in teaching order. A page's id is its URL path, except that the first page is at the root.
GROUPS = {
    "": {"playground": "Playground"},
    "Methods": {
        "tree": "Decision tree",
        "voting": "Voting and stacking",
        "bagging": "Bagging",
        "adaboost": "AdaBoost",
        "gradient-boosting": "Gradient boosting",
        "xgboost": "XGBoost and LightGBM",
    },
    "Why they work": {
        "bias-variance": "Bias–variance",
        "diversity": "Diversity",
        "features": "Many features",
    },
    "Experiment": {"compare": "Compare", "data": "Data"},
    "Lessons": {"workshop": "Workshop", "class": "Live class"},
}
PAGES = {id: title for group in GROUPS.values() for id, title in group.items()}
TOPICS = {id: Topic(id, title) for id, title in PAGES.items() if id not in GROUPS["Lessons"]}

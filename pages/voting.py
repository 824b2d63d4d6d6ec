from ensemble_ui.shell.page import show_topic

show_topic("voting")

from ensemble_ui.shell.frame import explain

explain("tree")

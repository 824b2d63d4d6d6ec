from ensemble_ui.shell.frame import render_explanation

render_explanation("playground")

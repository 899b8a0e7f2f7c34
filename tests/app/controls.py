"""Finding and working the controls of a page."""


def button(app, words):
    """The one with this label, or else the first whose label holds the words."""
    return min(
        (one for one in app.button if words in one.label), key=lambda one: one.label != words
    )


def click(app, words):
    button(app, words).click().run()
    assert not app.exception
    return app


def control(app, key):
    """A bound widget, whose own key changes when something else changes its value."""
    own, _ = app.session_state[f"{key} shown"]
    return next(one for one in app if getattr(one, "key", None) == own)


def upload(app, content, name="clinic.csv"):
    content = content.encode() if isinstance(content, str) else content
    app.file_uploader[name.endswith(".bnproject")].set_value((name, content, "")).run()
    assert not app.exception
    return app.visitor.study

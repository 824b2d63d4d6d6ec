"""User actions and sample data that several browser test modules share."""

from playwright.sync_api import expect

# The names and labels contain HTML, Markdown and a spreadsheet formula, which must all display as plain text.
MESSY_COLUMN_NAMES = ["<img src=x onerror=alert(1)>", "**$a^2$** [b](//c.invalid)", "=kind"]
_MESSY_ROWS = [f"{i % 17},5;{i * 7 % 23};{'<b>up</b>' if i % 17 > 8 else ':red[down]'}" for i in range(90)]
MESSY_TABLE = "\n".join(["Measurements", "", ";".join(MESSY_COLUMN_NAMES), *_MESSY_ROWS, "3,5;NA;:red[down]"])


def click_button_or_link(app_page, name, exact=True):
    page = app_page.page
    page.get_by_role("button", name=name, exact=exact).or_(
        page.get_by_role("link", name=name, exact=exact)
    ).click()


def expect_text(app_page, text):
    expect(app_page.page.get_by_test_id("app")).to_contain_text(text)


def draw_stroke(app_page, start, end):
    """Drag the mouse from `start` to `end`, which are (x, y) fractions of the main plot."""
    mouse = app_page.page.mouse
    mouse.move(*app_page.get_pixel("main", *start))
    mouse.down()
    mouse.move(*app_page.get_pixel("main", *end), steps=4)
    mouse.up()
    app_page.wait_until_idle()


def upload_table(app_page, text):
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": text.encode()}
    app_page.page.locator("input[type=file]").set_input_files(file)


def wait_until_outbox_is_empty(app_page):
    app_page.page.wait_for_function("!Object.keys(localStorage).some((key) => key.includes('/outbox/'))")


def open_class(instructor, server):
    """Sign in as the instructor, open a class and return its code."""
    instructor.page.goto(f"{server.url}/class")
    instructor.page.get_by_text("I am the instructor").click()
    instructor.page.get_by_label("Instructor's key").fill(server.instructor_key)
    click_button_or_link(instructor, "Sign in")
    instructor.page.get_by_label("Name of a new class").fill("Monday")
    click_button_or_link(instructor, "Open the class")
    return instructor.page.get_by_test_id("code").text_content()


def join_class(student, code, name, recovery_code="", is_shared=False):
    student.page.goto(f"{student.url}/class?code={code}")
    student.page.get_by_label("Your name or student number").fill(name)
    student.page.get_by_label("Personal code").fill(recovery_code)
    student.page.get_by_label("Other people use this computer").set_checked(is_shared)
    click_button_or_link(student, "Join")
    expect_text(student, f"You joined as {name}")

"""Working the page as a person does, in the image's own coordinates."""

from playwright.sync_api import expect

_TO_SCREEN = """([x, y]) => {
  const point = new DOMPoint(x, y).matrixTransform(document.getElementById('scene').getScreenCTM());
  return [point.x, point.y];
}"""


class Tab:
    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        self.wait_for_image()

    def wait_for_image(self):
        self.settle()
        expect(self.page.locator("#stage-message")).to_be_hidden()
        expect(self.page.locator("#zoom-fit")).not_to_have_text("100%")

    def settle(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def on_screen(self, point):
        return self.page.evaluate(_TO_SCREEN, list(map(float, point)))

    def drag(self, start, end, button="left"):
        start, end = self.on_screen(start), self.on_screen(end)
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up(button=button)
        self.settle()

    def draw(self, box, new_class=None):
        self.drag(box[:2], box[2:])
        if new_class:
            self.name_class(new_class)

    def name_class(self, name):
        self.page.fill("#class-name", name)
        self.page.keyboard.press("Enter")
        expect(self.page.locator(".class[aria-pressed=true] .name")).to_have_text(name)

    def click(self, point, **options):
        self.page.mouse.click(*self.on_screen(point), **options)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def boxes(self, kind):
        return self.page.locator(f"#boxes .{kind}")

    def wait_until_saved(self):
        self.settle()
        expect(self.page.locator("#saved")).to_have_text("✓ Labels saved")

/* A viewer: it never exits, and looks at its input only when its window is first drawn. */
#include <X11/Xlib.h>

#include "planted.h"

static void view(void (*draw)(void))
{
    Display *display = XOpenDisplay(NULL);
    require(display, "open the display");
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 99, 99, 0, 0, 0);
    XSelectInput(display, window, ExposureMask);
    XMapWindow(display, window);
    for (XEvent event;;) {
        XNextEvent(display, &event);
        draw();
    }
}

static void load_and_parse(void)
{
    read_input();
    parse();
}

static void pause_and_parse(void)
{
    usleep(30 * 1000);
    parse();
}

static void window_first(void)
{
    view(load_and_parse);
}

static void input_first(void)
{
    read_input();
    view(pause_and_parse);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"window-first", window_first}, {"input-first", input_first}, {0}};
    return run_mode(modes, NULL, argc, argv);
}

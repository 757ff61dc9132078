/* Whether any of the app's windows has focus, which decides the cap in force. Our threads. */
#ifndef PS_RUNTIME_FOCUS_H
#define PS_RUNTIME_FOCUS_H

struct ps_runtime;

enum ps_focus {
    PS_NO_WINDOW,
    PS_FOCUSED, /* or not known to be unfocused */
    PS_UNFOCUSED,
    PS_FOCUS_KINDS,
};

/* Each listener keeps its own `focus`, which begins and ends as PS_NO_WINDOW. */
void ps_focus_change(struct ps_runtime *runtime, enum ps_focus *focus, enum ps_focus to);

#endif

// Contexts: taking turns at one, releasing the GIL, and turning diagnostics into exceptions.
#include "binding.h"

#include <semaphore.h>

_Thread_local Hold *held;

// ---- Diagnostics ----

enum { OUTPUT = OX_REMARK + 1 };

/// A diagnostic or a kernel's output. It is made without the GIL, so it is no Python object yet.
typedef struct Note {
  struct Note *next;
  int severity;
  unsigned line, column;
  const char *file;
  size_t message_size, size;
  char text[]; // the message, and then all that the tools would print
} Note;

static Note *add_note(int severity, const char *text, size_t size) {
  Note *note = malloc(sizeof *note + size);
  if (!note)
    return NULL;
  *note = (Note){.severity = severity, .file = "", .message_size = size, .size = size};
  memcpy(note->text, text, size);
  *held->notes_end = note;
  held->notes_end = &note->next;
  return note;
}

static void note_diagnostic(void *data, OxContext *ctx, OxSeverity severity, OxLoc loc,
                            const char *message) {
  OxBuffer text = {.ctx = ctx};
  held->has_errors |= severity == OX_ERROR;
  bool whole =
      ox_buffer_text(&text, message) && ox_render_diagnostic(&text, severity, loc, message, false);
  Note *note = add_note(severity, whole ? text.data : message, whole ? text.size : strlen(message));
  if (note) {
    note->message_size = strlen(message);
    ox_loc_position(ctx, loc, &note->file, &note->line, &note->column);
  }
  ox_buffer_free(&text);
}

void note_output(void *data, const char *text, size_t size) { add_note(OUTPUT, text, size); }

static void free_notes(Hold *h) {
  for (Note *note; (note = h->notes); free(note))
    h->notes = note->next;
  h->notes_end = &h->notes;
  h->has_errors = false;
}

void drop_notes(void) {
  free_notes(held);
  for (size_t i = 0; i < COUNT(held->failure); i++)
    Py_CLEAR(held->failure[i]);
}

// The package prints the output, warns, and makes the exception if the call has failed.
static bool report(const Note *note, bool failed) {
  PyObject *list = PyList_New(0);
  for (; list && note; note = note->next) {
    PyObject *item =
        Py_BuildValue("iNIINN", note->severity, from_text(note->file, strlen(note->file)),
                      note->line, note->column, from_text(note->text, note->message_size),
                      from_text(note->text + note->message_size, note->size - note->message_size));
    if (!item || PyList_Append(list, item))
      Py_CLEAR(list);
    Py_XDECREF(item);
  }
  PyObject *result = list ? PyObject_CallFunction(package.report, "Ni", list, failed) : NULL;
  if (result && result != Py_None)
    PyErr_SetObject((PyObject *)Py_TYPE(result), result);
  Py_XDECREF(result);
  return result == Py_None;
}

// ---- Taking turns ----

/// The context is handed to waiting threads in order, so a loop of launches cannot starve one.
typedef struct Waiter {
  struct Waiter *next;
  pthread_t thread;
  sem_t turn;
} Waiter;

static bool wait_for_turn(Context *c) {
  Waiter self = {.thread = pthread_self()}, **link = &c->waiters;
  sem_init(&self.turn, 0, 0);
  while (*link)
    link = &(*link)->next;
  *link = &self;
  PyThreadState *state = PyEval_SaveThread();
  sem_wait(&self.turn);
  PyEval_RestoreThread(state);
  for (link = &c->waiters; *link && *link != &self;)
    link = &(*link)->next;
  bool interrupted = *link != NULL;
  if (interrupted)
    *link = self.next;
  sem_destroy(&self.turn);
  return !interrupted;
}

bool hold(Hold *h, Context *c) {
  Py_INCREF((PyObject *)c);
  for (;;) {
    if (!c->depth || pthread_equal(c->holder, pthread_self())) {
      c->holder = pthread_self();
      c->depth++;
      break;
    }
    if (wait_for_turn(c))
      break;
    if (PyErr_CheckSignals())
      return Py_DECREF((PyObject *)c), false;
  }
  *h = (Hold){.context = c, .outer = held, .notes_end = &h->notes};
  held = h;
  return true;
}

PyObject *finish(Hold *h, PyObject *result) {
  Context *c = h->context;
  if (c->garbage && c->depth == 1)
    collect_garbage(c);
  held = h->outer;
  if (c->depth == 1 && c->waiters) {
    Waiter *next = c->waiters;
    c->waiters = next->next;
    c->holder = next->thread;
    sem_post(&next->turn);
  } else {
    c->depth--;
  }
  if (h->failure[0] || h->has_errors)
    Py_CLEAR(result);
  if (h->failure[0])
    PyErr_Restore(h->failure[0], h->failure[1], h->failure[2]);
  // A launch that Ctrl-C has stopped raises what the signal's handler does.
  else if (result ? h->notes != NULL : !PyErr_Occurred() && !PyErr_CheckSignals())
    if (!report(h->notes, !result))
      Py_CLEAR(result);
  free_notes(h);
  Py_DECREF((PyObject *)c);
  return result;
}

void leave_python(bool may_hook) {
  const Context *c = held->context;
  ox_context_set_threads(c->ctx, may_hook && c->has_hooks ? 1 : c->threads);
  held->paused = PyEval_SaveThread();
}

void enter_python(void) {
  PyEval_RestoreThread(held->paused);
  held->paused = NULL;
}

bool may_edit(void) {
  if (held->context->depth > 1)
    return FAIL(RuntimeError, "ox is at work in this context, so a hook or a finaliser can only "
                              "read the IR, and make types and attributes");
  return true;
}

// ---- The class ----

static PyObject *new_context(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  static uint64_t serial;
  Context *c = (Context *)PyType_GenericAlloc(type, 0);
  if (!c)
    return NULL;
  c->serial = ++serial;
  c->edits = 1;
  pthread_mutex_init(&c->table_lock, NULL);
  if (!(c->classes = PyDict_New()) || !(c->types = PyDict_New()) ||
      !(c->table = calloc((c->mask = 63) + 1, sizeof *c->table)) ||
      !(c->ctx = ox_context_create()) || !ox_register_all(c->ctx) ||
      !(c->arena = ox_arena_create(c->ctx)) || !(c->plans = ox_map_create(c->arena)) ||
      !(c->builder = ox_builder_create(c->ctx))) {
    Py_DECREF((PyObject *)c);
    return PyErr_NoMemory();
  }
  ox_context_set_threads(c->ctx, 0);
  c->threads = ox_context_threads(c->ctx);
  ox_context_set_handler(c->ctx, note_diagnostic, NULL);
  ox_context_watch_erasing(c->ctx, forget, c);
  return (PyObject *)c;
}

static void free_context(PyObject *self) {
  Context *c = (Context *)self;
  PyTypeObject *type = Py_TYPE(self);
  ox_context_destroy(c->ctx);
  free(c->table);
  pthread_mutex_destroy(&c->table_lock);
  Py_XDECREF(c->classes);
  Py_XDECREF(c->types);
  for (size_t i = 0; i < COUNT(c->sites); i++)
    Py_XDECREF(c->sites[i].code);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF((PyObject *)type);
}

PyType_Spec context_spec = {
    "oxir._ox.Context", sizeof(Context), 0, Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
    (PyType_Slot[]){{Py_tp_new, new_context}, {Py_tp_dealloc, free_context}, {0}}};

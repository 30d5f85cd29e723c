"""Compares the recorder's Python stacks with the running interpreter's own.

Usage: python3.N checks.py PROBE_LIBRARY [--time]
"""
import asyncio
import ctypes
import gc
import os
import sys
import sysconfig
import threading
import time
import unittest

FRAMES = 64
READABLE = ((3, 10) <= sys.version_info[:2] <= (3, 14)
            and sys.version_info.releaselevel in ("candidate", "final")
            and not sysconfig.get_config_var("Py_GIL_DISABLED")
            and not sysconfig.get_config_var("Py_DEBUG"))


class Frame(ctypes.Structure):
    _fields_ = [("code", ctypes.c_void_p), ("instruction", ctypes.c_uint32),
                ("identity", ctypes.c_uint32)]


class Place(ctypes.Structure):
    _fields_ = [("file", ctypes.c_char * 512), ("function", ctypes.c_char * 128),
                ("line", ctypes.c_uint32)]


class Stack(ctypes.Structure):
    _fields_ = [("limit", ctypes.c_size_t), ("count", ctypes.c_size_t),
                ("frames", Frame * FRAMES), ("places", Place * FRAMES)]

    def described(self):
        return [(p.file.decode(), p.function.decode(), p.line) for p in self.places[:self.count]]


probe = ctypes.CDLL(sys.argv[1])  # releases the interpreter's lock during calls
probe_with_lock = ctypes.PyDLL(sys.argv[1])


def true_stack():
    frame, places = sys._getframe(1), []
    while frame:
        places.append((frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno))
        frame = frame.f_back
    return places


def capture(limit=FRAMES, library=probe):
    stack = Stack(limit)
    _, stack.truth = library.probe_capture(ctypes.byref(stack)), true_stack()[:limit]
    return stack


def capture_on_thread(name, callback=None):
    stack = Stack(FRAMES)
    probe.probe_on_thread(ctypes.byref(stack), name, callback and ctypes.CFUNCTYPE(None)(callback))
    return stack.described()


def capture_in_file(file, function="f", blank_lines=0):
    scope = {"capture": capture}
    source = "\n" * blank_lines + f"def {function}():\n    return capture()"
    exec(compile(source, file, "exec"), scope)
    return scope.pop(function)()


def nested(depth, function):
    return nested(depth - 1, function) if depth else function()


@unittest.skipIf(READABLE, "this interpreter is supported")
class Unsupported(unittest.TestCase):
    def test_gives_no_frames(self):
        self.assertEqual(capture().count, 0)


@unittest.skipUnless(READABLE, "this interpreter is not supported")
class Frames(unittest.TestCase):
    def check(self, stack):
        self.assertEqual(stack.described(), stack.truth)

    def test_with_and_without_the_lock(self):
        self.check(capture())
        self.check(capture(library=probe_with_lock))

    def test_deep_stack_keeps_its_innermost_frames(self):
        for limit in (0, 1, 5, FRAMES):
            self.check(nested(500, lambda: capture(limit)))

    def test_classes_before_and_after_the_interpreter_specialises_them(self):
        class Model:
            in_body = capture()

            def __init__(self):
                self.in_init = capture()

            def __call__(self):
                return self[0]

            def __getitem__(self, index):
                return self.attribute

            @property
            def attribute(self):
                return capture()

        self.check(Model.in_body)
        for _ in range(100):
            model = Model()
            self.check(model.in_init)
            self.check(model())

    def test_generators_comprehensions_and_coroutines(self):
        def inner():
            for _ in range(50):
                yield capture()

        def outer():
            yield from inner()
            yield from [capture() for _ in range(2)]
            yield from map(lambda _: capture(), range(2))

        async def leaf():
            await asyncio.sleep(0)
            return capture()

        async def root():
            return await leaf()

        for stack in outer():
            self.check(stack)
        self.check(asyncio.run(root()))

    def test_destructor_that_runs_as_a_frame_ends(self):
        stacks = []

        class Tensor:
            def __del__(self):
                stacks.append(capture())

        def step():
            tensor = Tensor()
            return id(tensor)

        step()
        self.check(stacks[0])

    def test_under_a_debugger(self):
        def trace(frame, event, argument):
            return trace

        sys.settrace(trace)
        try:
            stack = nested(3, capture)
        finally:
            sys.settrace(None)
        self.check(stack)

    def test_threads_see_their_own_frames(self):
        stacks = []

        def work(depth):
            for _ in range(100):
                stacks.append(nested(depth, capture))

        threads = [threading.Thread(target=work, args=(depth,)) for depth in range(6)]
        for thread in threads:
            thread.start()
        gc.collect()
        for thread in threads:
            thread.join()
        self.assertEqual(len(stacks), 600)
        for stack in stacks:
            self.check(stack)

    def test_thread_that_python_does_not_know_has_no_frames(self):
        self.assertEqual(capture_on_thread(b"worker"), [])

    def test_forked_child(self):
        child = os.fork()
        if child == 0:
            stack = capture()
            os._exit(stack.described() != stack.truth)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_names_of_every_width_become_utf8(self):
        class Subclass(str):
            pass

        for file, function in [("", "f"), ("/données/é.py", "étape"), ("/训练/模型.py", "前向"),
                               ("/🚀/a.py", "𠀀"), (Subclass("/sub/clàss.py"), "f")]:
            self.check(capture_in_file(file, function))

    def test_file_name_that_is_not_utf8(self):
        self.assertEqual(capture_in_file("/a\udcff.py").described()[1][0], "/a\ufffd.py")

    def test_long_names_keep_their_end_in_whole_characters(self):
        place = capture_in_file("模" * 400 + "/train.py", "f" * 200 + "g", 70000).described()[1]
        self.assertEqual(place, ("模" * 167 + "/train.py", "f" * 126 + "g", 70002))

    def test_one_place_gives_the_same_bytes_each_time(self):
        stacks = [bytes(capture().frames) for _ in range(100)]
        self.assertEqual(len(set(stacks)), 1)

    def test_code_that_reuses_an_address_is_told_apart(self):
        places, addresses = {}, set()
        for i in range(300):
            stack = capture_in_file(f"/cells/{i % 7}.py", f"f{i % 5}", i % 3)
            place = stack.described()[1]
            self.assertEqual(places.setdefault(bytes(stack.frames[1]), place), place)
            addresses.add(stack.frames[1].code)
        self.assertLess(len(addresses), 105, "no address was reused")


def _make_grads():
    """Stands for the function of this name in torch.autograd, which launches a kernel."""
    stack = Stack(FRAMES)
    probe.probe_capture(ctypes.byref(stack))
    return stack.described()[1:33]


@unittest.skipUnless(READABLE, "this interpreter is not supported")
class Backward(unittest.TestCase):
    def tearDown(self):
        capture()

    def test_autograd_thread_has_the_line_of_each_backward_call(self):
        first = _make_grads()
        self.assertEqual(first[0][1], "test_autograd_thread_has_the_line_of_each_backward_call")
        self.assertEqual(capture_on_thread(b"pt_autograd_0"), first)
        second = _make_grads()
        self.assertEqual(capture_on_thread(b"pt_autograd_0"), second)

    def test_other_threads_borrow_nothing(self):
        _make_grads()
        self.assertEqual(capture_on_thread(b"pt_nccl_watchdg"), [])

    def test_callers_next_call_ends_the_pass(self):
        _make_grads()
        capture()
        self.assertEqual(capture_on_thread(b"pt_autograd_0"), [])

    def test_backward_function_written_in_python_comes_first(self):
        stacks = []
        caller = _make_grads()
        capture_on_thread(b"pt_autograd_0", lambda: stacks.append(capture()))
        self.assertEqual(stacks[0].described(), stacks[0].truth + caller)

    def test_two_passes_at_once_name_no_line(self):
        other = threading.Thread(target=_make_grads)
        other.start()
        other.join()
        _make_grads()
        self.assertEqual(capture_on_thread(b"pt_autograd_0"), [])


def print_cost():
    start_ns = time.thread_time_ns()
    frames = nested(30, lambda: probe.probe_repeat(ctypes.c_size_t(200_000)))
    print(f"{(time.thread_time_ns() - start_ns) / frames:.1f} ns a frame")


def capture_until_exit():
    while True:
        probe.probe_repeat(ctypes.c_size_t(1000))


if __name__ == "__main__":
    if "--time" in sys.argv:
        print_cost()
    else:
        result = unittest.main(argv=sys.argv[:1], exit=False).result
        # The interpreter shuts down under a daemon thread that is still making calls.
        threading.Thread(target=nested, args=(200, capture_until_exit), daemon=True).start()
        time.sleep(0.01)
        sys.exit(not result.wasSuccessful())

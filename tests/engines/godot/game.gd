# A Godot game that plants the stutters of plan.json. ../README.md has the protocol.
extends ColorRect

const KIB = 1 << 10

var plan
var frame = 0
var due = {}
var peer = StreamPeerTCP.new()
var noise
var photo
var huge = Image.new()
var worker = Worker.new()
var streamer = Worker.new()
var is_streamed


class Worker:
    var thread = Thread.new()
    var asked = Semaphore.new()
    var done = Semaphore.new()
    var job

    func start():
        thread.start(self, "serve")

    func submit(next):
        job = next
        asked.post()

    func stop():
        submit(null)
        thread.wait_to_finish()

    func serve(_nothing):
        while asked.wait() == OK and job:
            job[0].call(job[1], job[2])
            done.post()


func open(path, mode = File.READ):
    var file = File.new()
    file.open(path, mode)
    return file


func thread_id():
    return int(open("/proc/thread-self/stat").get_line().split(" ")[0])


func ask(request, number):
    peer.put_data(("%s %d\n" % [request, number]).to_ascii())


func after(ms):
    return OS.get_ticks_usec() + ms * 1000


func is_before(end):
    return OS.get_ticks_usec() < end


func compress_save(event):
    event.tid = thread_id()
    var end = after(event.ms)
    while is_before(end):
        noise.compress(File.COMPRESSION_DEFLATE)


func hold(job):
    job.lock.lock()
    job.is_held.post()
    compress_save(job.event)
    job.lock.unlock()


func stream(event):
    OS.delay_msec(event.ms)
    is_streamed = true


func plant_allocation(event):
    var end = after(event.ms)
    while is_before(end):
        Image.new().create(4096, 4096, false, Image.FORMAT_RGBA8)


func plant_texture(_event):
    var picture = Sprite.new()
    picture.texture = ImageTexture.new()
    picture.texture.create_from_image(huge, 0)
    picture.scale = Vector2(0.001, 0.001)
    add_child(picture)


func plant_shader(event):
    var effect = ColorRect.new()
    effect.rect_size = Vector2(4, 4)
    effect.material = ShaderMaterial.new()
    effect.material.shader = Shader.new()
    effect.material.shader.code = open("res://shader%d.txt" % event.index).get_as_text()
    add_child(effect)


func plant_join(event):
    var thread = Thread.new()
    thread.start(self, "compress_save", event)
    thread.wait_to_finish()


func plant_lock(event):
    var job = {event = event, lock = Mutex.new(), is_held = Semaphore.new()}
    streamer.submit([self, "hold", job])
    job.is_held.wait()
    job.lock.lock()
    job.lock.unlock()


func plant_spin(event):
    is_streamed = false
    streamer.submit([self, "stream", event])
    while not is_streamed:
        pass


func plant_sleep(event):
    OS.delay_msec(event.ms)


func plant_socket(event):
    ask("reply", event.ms)
    peer.get_data(1)


func plant_full_pipe(event):
    event.name = "chat.fifo"
    ask("drain", event.ms)
    print("x".repeat(128 * KIB - 1))


func plant_empty_pipe(event):
    event.name = "orders.fifo"
    ask("feed", event.ms)
    OS.read_string_from_stdin()


func plant_logging(event):
    event.name = "debug.txt"
    var file = open("res://" + event.name, File.WRITE)
    var end = after(event.ms)
    while is_before(end):
        file.store_line("an entity moved")
        file.flush()


func plant_cold_read(event):
    event.name = "textures.pak"
    var file = open("res://" + event.name)
    var end = after(event.ms)
    while is_before(end):
        file.seek(randi() % int(plan.pak_size))
        file.get_buffer(4 * KIB)


func plant_child(event):
    event.name = "shuf"
    OS.execute("shuf", ["-i", "1-1000000", "-o", "/dev/null"])


func plant_compute(event):
    var end = after(event.ms)
    while is_before(end):
        OpenSimplexNoise.new().get_image(128, 128)


func plant_decode(event):
    var end = after(event.ms)
    while is_before(end):
        Image.new().load_png_from_buffer(photo)


func plant_regex(event):
    var pattern = RegEx.new()
    pattern.compile("^(a+)+$")
    var end = after(event.ms)
    while is_before(end):
        pattern.search("a".repeat(17) + "!")


# Godot's own monotonic clock starts with the game, so the times are those of the wall clock.
func plant(event):
    event.tid = thread_id()
    event.begin_wall_ms = OS.get_system_time_msecs()
    call("plant_" + event.kind, event)
    event.end_wall_ms = OS.get_system_time_msecs()


func reach(thread, phase):
    var event = due[thread + phase]
    if not event:
        return
    due[thread + phase] = null
    event.frame_tid = thread_id()
    if event.place == "worker":
        worker.submit([self, "plant", event])
        worker.done.wait()
    else:
        plant(event)


func _ready():
    plan = parse_json(open("res://plan.json").get_as_text())
    noise = open("res://textures.pak").get_buffer(128 * KIB)
    var file = open("res://photo.png")
    photo = file.get_buffer(file.get_len())
    for event in plan.events:
        if event.kind == "texture":
            huge.create(6144, 4096, false, Image.FORMAT_RGBA8)
    peer.connect_to_host("127.0.0.1", plan.port)
    while peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
        OS.delay_msec(1)
    peer.set_no_delay(true)
    worker.start()
    streamer.start()
    due = {mainearly = null, mainlate = null, renderearly = null, renderlate = null}
    VisualServer.connect("frame_post_draw", self, "reach", ["render", "early"])
    VisualServer.connect("frame_pre_draw", self, "reach", ["render", "late"])


func _process(_delta):
    frame += 1
    color.r = frame % 2
    for event in plan.events:
        if frame == event.frame:
            due[("render" if event.place == "render" else "main") + event.phase] = event
        elif abs(frame - event.frame) == plan.margin:
            ask("note", OS.get_process_id())
    reach("main", "early")
    var end = after(plan.work_ms)
    while is_before(end):
        photo.compress(File.COMPRESSION_ZSTD)
    reach("main", "late")
    if frame == plan.frames:
        finish()


func finish():
    VisualServer.disconnect("frame_post_draw", self, "reach")
    VisualServer.disconnect("frame_pre_draw", self, "reach")
    worker.stop()
    streamer.stop()
    open("res://truth.json", File.WRITE).store_string(to_json(plan.events))
    get_tree().quit()

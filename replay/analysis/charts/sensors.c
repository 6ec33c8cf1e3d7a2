#include "replay/analysis/charts/sensors.h"

#include <math.h>
#include <string.h>

#include "replay/analysis/info_index.h"
#include "replay/model/entity_key.h"

enum {
    /* This bounds memory if a counter has a new name for each reading. */
    NODE_SENSORS_MAX = 1024
};

struct sensor_readings {
    struct entity_key key; /* Its kind is an `enum sensor_kind`. */
    double sums[GPU_TIME_SLICES];
    unsigned counts[GPU_TIME_SLICES];
};

/* rocprofiler-systems has "device_power" and "device_temp". RPD has "gpu0.sclk" and the like. */
static enum sensor_kind kind_of(const char *name)
{
    static const char *const words[][3] = {
        [SENSOR_POWER] = {"_power", ".power"},
        [SENSOR_TEMPERATURE] = {"_temp", ".temp"},
        [SENSOR_CLOCK] = {"sclk", "gfx_clock"},
    };
    enum sensor_kind kind = 0;
    while (kind < SENSOR_KIND_COUNT && !strstr(name, words[kind][0]) &&
           !strstr(name, words[kind][1]))
        kind++;
    return kind;
}

void sensors_clear(struct sensors *sensors)
{
    g_clear_pointer(&sensors->readings, g_hash_table_destroy);
}

static int begin_node(void *context, const struct node_view *view,
                      struct error *error G_GNUC_UNUSED)
{
    struct sensors *sensors = context;
    sensors->span = gpu_time_span_of(view);
    sensors->readings = entity_table_new(g_free);
    return 0;
}

static int take_event(void *context, const struct event *event, struct error *error G_GNUC_UNUSED)
{
    struct sensors *sensors = context;
    bool is_info = event->type == EVENT_rocm_info_counter;
    if (!is_info && event->type != EVENT_rocm_metric_counter)
        return 0;
    enum sensor_kind kind = kind_of(event->name);
    if (kind == SENSOR_KIND_COUNT || g_str_equal(event->agent_type, "CPU"))
        return 0;
    char *units = sensors->kinds[kind].units;
    if (is_info ? info_index_is_given(event->units) : !*units && kind == SENSOR_CLOCK)
        g_strlcpy(units, is_info ? event->units : "MHz", sizeof sensors->kinds[kind].units);
    if (is_info || !isfinite(event->value) ||
        g_hash_table_size(sensors->readings) >= NODE_SENSORS_MAX)
        return 0;

    struct entity_key key = {.kind = (int32_t)kind, event->agent, g_str_hash(event->name)};
    struct sensor_readings *sensor = entity_table_get(sensors->readings, &key, sizeof *sensor);
    const struct window *span = &sensors->span;
    uint64_t slice = (CLAMP(event->time, span->first_ns, span->last_ns) - span->first_ns) /
                     gpu_time_slice_ns(span);
    sensor->sums[slice] += event->value;
    sensor->counts[slice]++;
    return 0;
}

/* A reading holds until the next, since some profilers store only the changes. */
static void add_sensor(void *key G_GNUC_UNUSED, void *value, void *context)
{
    const struct sensor_readings *sensor = value;
    struct sensor_range *range = &((struct sensors *)context)->kinds[sensor->key.kind];
    double reading = NAN;
    range->sensors++;
    for (unsigned i = 0; i < GPU_TIME_SLICES; i++) {
        reading = sensor->counts[i] ? sensor->sums[i] / sensor->counts[i] : reading;
        if (!isfinite(reading))
            continue;
        bool is_first = range->slices[i].count++ == 0;
        range->slices[i].least = is_first ? reading : MIN(range->slices[i].least, reading);
        range->slices[i].most = is_first ? reading : MAX(range->slices[i].most, reading);
    }
}

static int end_node(void *context, const struct node_view *view G_GNUC_UNUSED,
                    struct error *error G_GNUC_UNUSED)
{
    struct sensors *sensors = context;
    g_hash_table_foreach(sensors->readings, add_sensor, sensors);
    sensors_clear(sensors);
    return 0;
}

struct analysis sensors_analysis(struct sensors *sensors)
{
    return (struct analysis){
        .channels = 1U << CHANNEL_counter,
        .context = sensors,
        .begin_node = begin_node,
        .event = take_event,
        .end_node = end_node,
    };
}

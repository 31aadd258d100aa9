#include "gst-plugin/common/properties.h"

static void free_value(gpointer value) {
  g_value_unset(value);
  g_free(value);
}

static void store_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  GValue *copy = g_value_init(g_new0(GValue, 1), G_VALUE_TYPE(value));
  g_value_copy(value, copy);
  GST_OBJECT_LOCK(object);
  g_object_set_qdata_full(object, g_param_spec_get_name_quark(spec), copy, free_value);
  GST_OBJECT_UNLOCK(object);
}

static void load_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GST_OBJECT_LOCK(object);
  const GValue *stored = g_object_get_qdata(object, g_param_spec_get_name_quark(spec));
  g_value_copy(stored ? stored : g_param_spec_get_default_value(spec), value);
  GST_OBJECT_UNLOCK(object);
}

void gst_svg_install_property(gpointer element_class, GParamSpec *spec) {
  GObjectClass *object_class = element_class;
  object_class->set_property = store_property;
  object_class->get_property = load_property;
  guint installed = 0;
  g_free(g_object_class_list_properties(object_class, &installed));
  g_object_class_install_property(object_class, installed + 1, spec);
}

void gst_svg_install_string(gpointer element_class, const char *name, const char *nick,
                            const char *blurb) {
  gst_svg_install_property(element_class,
                           g_param_spec_string(name, nick, blurb, NULL, GST_SVG_PARAM_READY));
}

void gst_svg_install_match_model(gpointer element_class) {
  gst_svg_install_string(element_class, "match-model", "Match model",
                         "A CLIP-format model's name or folder, to match pictures with text");
}

void gst_svg_install_compute_properties(gpointer element_class) {
  gst_svg_install_property(element_class,
                           g_param_spec_string("device", "Device",
                                               "What to compute on: auto, cpu, cuda or cuda:N",
                                               "auto", GST_SVG_PARAM_READY));
  gst_svg_install_property(element_class,
                           g_param_spec_int("threads", "Threads",
                                            "Threads to compute on (0 = one for each core)", 0,
                                            1024, 0, GST_SVG_PARAM_READY));
}

SvDevice *gst_svg_device_get(gpointer element, GError **error) {
  g_autofree char *name = gst_svg_get_string(element, "device");
  return sv_device_get(name, error);
}

SvRun *gst_svg_run_new(gpointer element, GCancellable *cancellable, GError **error) {
  SvRunOptions options = {.cancellable = cancellable};
  g_object_get(element, "threads", &options.threads, NULL);
  SvDevice *device = gst_svg_device_get(element, error);
  return device ? sv_run_new(device, &options) : NULL;
}

void gst_svg_copy_property(gpointer from, GParamSpec *spec, gpointer to, const char *name) {
  if (!g_object_get_qdata(from, g_param_spec_get_name_quark(spec)) ||
      !g_object_class_find_property(G_OBJECT_GET_CLASS(to), name))
    return;
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(from, spec->name, &value);
  g_object_set_property(to, name, &value);
}

char *gst_svg_get_string(gpointer element, const char *name) {
  char *value = NULL;
  g_object_get(element, name, &value, NULL);
  if (value && !*value)
    g_clear_pointer(&value, g_free);
  return value;
}

void gst_svg_add_find_signal(gpointer element_class, GCallback handler) {
  g_signal_new_class_handler("find", G_TYPE_FROM_CLASS(element_class),
                             G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, handler, NULL, NULL, NULL,
                             G_TYPE_STRING, 1, G_TYPE_STRING);
}

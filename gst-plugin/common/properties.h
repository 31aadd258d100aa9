/* Properties that an element only stores, and reads back with g_object_get() when it needs them. */
#pragma once

#include <gst/gst.h>

#include "nn/tensor/run.h"

#define GST_SVG_PARAM_READY (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY)
#define GST_SVG_PARAM_PLAYING                                                                      \
  (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING)

/* Installs a property, and gives the class a getter and a setter that keep its value. */
void gst_svg_install_property(gpointer element_class, GParamSpec *spec);

void gst_svg_install_string(gpointer element_class, const char *name, const char *nick,
                            const char *blurb);

/* "match-model", which svgencode and dorilocalize must agree on. */
void gst_svg_install_match_model(gpointer element_class);

/* "device" and "threads". */
void gst_svg_install_compute_properties(gpointer element_class);

SvDevice *gst_svg_device_get(gpointer element, GError **error);
SvRun *gst_svg_run_new(gpointer element, GCancellable *cancellable, GError **error);

/* If `from` has been given a value for a property, sets the property `name` of `to`, if it has one.
 */
void gst_svg_copy_property(gpointer from, GParamSpec *spec, gpointer to, const char *name);

/* A string property's value; NULL if it is empty. */
char *gst_svg_get_string(gpointer element, const char *name);

/* The action signal "find": char *handler(element, const char *query). */
void gst_svg_add_find_signal(gpointer element_class, GCallback handler);

/* Turns a decoded frame of any format into the small RGB picture that a viewer would see. */
#pragma once

#include "gst-plugin/common/orientation.h"
#include "nn/cvapi/cvapi.h"

typedef struct GstSvgPictureMaker GstSvgPictureMaker;

GstSvgPictureMaker *gst_svg_picture_maker_new(const GstVideoInfo *info, GstSvgTurn turn);
void gst_svg_picture_maker_free(GstSvgPictureMaker *self);

/* Upright, in square pixels and in standard dynamic range. The pixels are for the caller to free;
 * they are NULL if the buffer cannot be read. */
SvImage gst_svg_picture_make(GstSvgPictureMaker *self, GstBuffer *buffer);

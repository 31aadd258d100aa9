/* Who is at the other end of a connection on loopback, which every user of a machine can reach. */
#pragma once

#include <gio/gio.h>

/* Whether the other end of an IPv4 connection is a socket of this process's user, or of root. */
gboolean sv_peer_is_own_user(GSocket *connection);

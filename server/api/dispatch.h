/* The path of every request.
 *
 * A network thread admits it from its headers alone: route, key, rate and scope. Once the body is
 * in, a worker reads its parameters, chooses its gallery and runs the route's handler. A network
 * thread then audits, counts, logs and frees it. A Call belongs to one of them at a time, and so
 * has no lock. */
#pragma once

#include "server/api/api.h"

/* The callbacks for http_server_start(). They borrow `api`. */
HttpApplication api_application(Api *api);

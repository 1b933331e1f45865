#pragma once

namespace sgdphase {

/// From now on USR1, TERM and INT call request_stop() instead of ending the process.
void catch_stop_signals();
void request_stop();
bool stop_requested();

}  // namespace sgdphase

#pragma once

#include <mpi.h>

#include <optional>
#include <vector>

#include "sgdphase/run/work_unit.hpp"

namespace sgdphase {

/// Units and reports between ranks. Nothing here waits for the other side: a blocking receive would
/// spin on the core that computes, and a blocking send would let one slow worker hold up the
/// master.
class Channel {
 public:
  Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  /// Waits until the other side has stopped too.
  ~Channel();

  /// The two sides take turns, so the last message to that rank has arrived.
  template <class Head>
  void send(int rank, const Message<Head>& message);
  /// The sender and its message, if one is there.
  template <class Head>
  std::optional<std::pair<int, Message<Head>>> receive();

  /// From the master to all workers, or from a worker to the master, at any time. It arrives after
  /// the messages that were sent before it.
  void send_stop();
  bool stop_received();

 private:
  void receive_stop();

  std::vector<std::vector<char>> outgoing_;  ///< One a rank.
  std::vector<MPI_Request> requests_;
  bool stop_sent_ = false;
  int stops_received_ = 0;
};

}  // namespace sgdphase

#pragma once

#include <filesystem>

namespace sgdphase {

/// True on NFS, where MPI-IO locks whatever it writes and aborts if it cannot.
bool writing_needs_locks(const std::filesystem::path& output);

/// Makes this process the only writer of a result file, by locking a file beside it. The kernel
/// drops the lock when the process dies, so a killed run blocks nothing.
class OutputLock {
 public:
  /// Throws InputError if the output is in use or cannot be written or locked.
  explicit OutputLock(const std::filesystem::path& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  bool try_lock(const std::filesystem::path& output);

  std::filesystem::path path_;
  int descriptor_ = -1;
};

}  // namespace sgdphase

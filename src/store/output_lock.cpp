#include "sgdphase/store/output_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "sgdphase/numeric/stopwatch.hpp"
#include "sgdphase/problem/input_error.hpp"
#include "sgdphase/store/product_file.hpp"

namespace sgdphase {

OutputLock::OutputLock(const std::filesystem::path& output)
    : path_(output_target(output).native() + ".lock") {
  // The ranks of a launcher that was killed take a second to notice and die.
  for (const Stopwatch waited; !try_lock(output);) {
    if (waited.seconds() > 2) {
      throw InputError(fmt::format(
          "--output: another run is writing {}. To share one sweep among processes, start them "
          "together with mpirun or srun --mpi=pmix",
          output.string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

OutputLock::~OutputLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

bool OutputLock::try_lock(const std::filesystem::path& output) {
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor_ < 0) refuse_unwritable(output, std::strerror(errno));
  const int error = flock(descriptor_, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
  // The last owner may have removed the file after it was opened here.
  struct stat opened {};
  if (error == 0 && fstat(descriptor_, &opened) == 0 && opened.st_nlink > 0 && exists(path_))
    return true;
  close(descriptor_);
  if (error == 0 || error == EWOULDBLOCK) return false;
  unlink(path_.c_str());
  throw InputError(fmt::format(
      "--output: the file system of {} has no locks ({}), so a second writer would go unnoticed. "
      "Write elsewhere, or pass --no-lock if no other run uses this file",
      output.string(), std::strerror(error)));
}

}  // namespace sgdphase

#include "sgdphase/store/product_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <system_error>

#include "sgdphase/numeric/hash.hpp"
#include "sgdphase/problem/input_error.hpp"

namespace sgdphase {
namespace {

constexpr int format_version = 1;

/// A file beside `target` that is removed unless it takes the target's place.
class DraftFile {
 public:
  explicit DraftFile(const std::filesystem::path& target)
      : target_(target),
        path_(target.native() + ".draft"),
        descriptor_(creat(path_.c_str(), 0666)) {
    if (descriptor_ < 0) refuse_unwritable(target, std::strerror(errno));
  }
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile() {
    close(descriptor_);
    unlink(path_.c_str());
  }

  const std::filesystem::path& path() const { return path_; }

  void publish() const {
    // The rename may replace results, so their copy has to be on the disk first.
    if (fsync(descriptor_) != 0) throw std::system_error(errno, std::generic_category(), path_);
    std::filesystem::rename(path_, target_);
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace

std::string program_version() { return SGDPHASE_VERSION; }

std::string data_hash(const Spec& spec) {
  std::uint64_t hash = 0;
  for (const auto* numbers : {&spec.data.inputs, &spec.data.labels, &spec.model.weights}) {
    hash = hash_with(hash, std::ssize(*numbers));
    for (const double number : *numbers) hash = hash_with(hash, number);
  }
  if (std::filesystem::path(spec.model.kind).has_parent_path()) {  // A user's model.
    std::ifstream model(spec.model.kind + ".so", std::ios::binary);
    for (char byte = 0; model.get(byte);) hash = hash_with(hash, Count{byte});
  }
  return fmt::format("{:016x}", hash);
}

void refuse_unwritable(const std::filesystem::path& output, const std::string& cause) {
  throw InputError(fmt::format("--output: cannot write {}: {}", output.string(), cause));
}

std::filesystem::path output_target(const std::filesystem::path& path) try {
  if (!path.has_filename() || (exists(path) && !is_regular_file(path))) {
    throw InputError(
        fmt::format("--output: '{}' is not the name of a regular file", path.string()));
  }
  auto target = absolute(path);
  while (is_symlink(target)) target = target.parent_path() / read_symlink(target);
  return target;
} catch (const std::filesystem::filesystem_error& error) {
  refuse_unwritable(path, error.code().message());
}

void create_product(const std::filesystem::path& path, const Provenance& provenance,
                    const std::function<void(hdf5::File&)>& fill) {
  const DraftFile draft(output_target(path));
  try {
    auto file = hdf5::File::create(draft.path());
    file.set("program", "sgdphase");
    file.set("format_version", hdf5::Type::count, {format_version});
    file.set("content", provenance.content);
    file.set("version", program_version());
    file.set("sweep", sweep_text(provenance.spec));
    file.set("data_hash", data_hash(provenance.spec));
    file.set("instruction_sets", provenance.instruction_sets);
    fill(file);
    file.flush();
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), error.what()));
  }
  draft.publish();
}

hdf5::File open_product(const std::filesystem::path& path, const std::string& content) {
  const auto refusal = [&](const std::string& cause) {
    return InputError(fmt::format("{}: {}", path.string(), cause));
  };
  if (access(path.c_str(), R_OK) != 0) throw refusal(std::strerror(errno));
  try {
    auto file = hdf5::File::open(path);
    if (!file.has_attribute("program") || file.text("program") != "sgdphase") {
      throw refusal("this HDF5 file was not written by sgdphase");
    }
    if (const double found = file.numbers("format_version").at(0); found > format_version) {
      throw refusal(fmt::format("its format {} is newer than the {} that this sgdphase reads",
                                found, format_version));
    }
    if (const auto found = file.text("content"); found != content) {
      throw refusal(fmt::format("it holds a {}, not a {}", found, content));
    }
    return file;
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw refusal(fmt::format("not a result file of sgdphase, or damaged ({})", error.what()));
  }
}

}  // namespace sgdphase

#pragma once

#include "sgdphase/store/result_file.hpp"

namespace sgdphase {

/// A sweep's results cell by cell, as they stood when the file was opened. It may be partial, and a
/// run may be writing it. Whatever has no matching checksum reads as not computed. Throws
/// InputError for a file that is not ours or cannot be read.
class ResultReader {
 public:
  struct Axis {
    std::string name;
    std::vector<double> values;
    Count stride;  ///< The cells between one value and the next.

    Count position(Count cell) const { return cell / stride % std::ssize(values); }
  };

  explicit ResultReader(const std::filesystem::path& path);

  /// In the file's order.
  const std::vector<Axis>& axes() const { return axes_; }
  Count cells() const { return results_.size().cells(); }
  std::vector<const Field*> fields() const { return fields_of(settings_); }
  /// Null if the sweep did not ask for it.
  const Field* field(std::string_view name) const;
  /// One value a cell, also for a field that lies on fewer axes.
  std::vector<double> read(const Field& field, Count first, Count count) const;

  /// Empty unless checksums fail.
  std::string warning() const;

 private:
  Count position(Level level, Count cell) const;
  bool intact(Level level, Count position) const;

  std::filesystem::path path_;
  hdf5::File file_;
  PathSettings settings_;
  ResultFile results_;
  ResultFile::Contents contents_;
  std::vector<Axis> axes_;
};

}  // namespace sgdphase

#pragma once

#include <map>

#include "sgdphase/grid/records.hpp"
#include "sgdphase/run/scheduler.hpp"
#include "sgdphase/store/hdf5.hpp"

namespace sgdphase {

/// The variables of a sweep in an open file, which must outlive this.
///
/// Each ball and each ensemble has a checksum of its fields, written after them, and each tally
/// ends in a checksum of its own. Whatever a kill, a full disk or a lost node leaves behind is
/// therefore either whole or known not to be.
class ResultFile {
 public:
  /// Adds the axes and the blank variables to a new file.
  static void lay_out(hdf5::File& file, const Grid& grid);
  static Count bytes_needed(const GridSize& size, const PathSettings& settings);

  ResultFile(const hdf5::File& file, const PathSettings& settings);

  const GridSize& size() const { return size_; }

  void write(Count first, const Columns& columns);
  void write(const BallRecords& records);
  void write(const EnsembleRecords& records);
  void write(const Checkpoint& checkpoint);

  std::vector<double> read(const std::string& name, Count first, Count count) const;
  /// The words of each tally, one after another. A damaged one reads as no paths.
  std::vector<Count> read_tallies(Count first, Count count) const;

  struct Contents {
    ResumeState intact;
    Count damaged = 0;  ///< Balls and ensembles whose checksum was written but does not match.
  };
  Contents verify() const;

 private:
  Columns read(Level level, Count first, Count count) const;
  void write_tallies(Count first, std::span<const Count> words);

  PathSettings settings_;
  std::map<std::string, hdf5::Variable> variables_;
  GridSize size_;
  Count words_;
};

}  // namespace sgdphase

#include "sgdphase/config/command_line.hpp"

#include <boost/program_options/parsers.hpp>

#include "sgdphase/config/text.hpp"

namespace sgdphase {

boost::program_options::variables_map parse_arguments(
    const std::vector<std::string>& arguments,
    const boost::program_options::options_description& options,
    const boost::program_options::positional_options_description& positional) {
  namespace po = boost::program_options;
  namespace style = po::command_line_style;
  po::variables_map values;
  try {
    po::command_line_parser parser(arguments);
    parser.style((style::unix_style & ~style::allow_guessing) | style::long_case_insensitive);
    po::store(parser.options(options).positional(positional).run(), values);
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& option : options.options()) names.push_back(option->long_name());
    const std::string typed = error.get_option_name();
    const std::size_t start = std::min(typed.find_first_not_of('-'), typed.size());
    const auto nearest = nearest_word(typed.substr(start, typed.find('=') - start), names);
    throw InputError("unknown option " + excerpt(typed) +
                     (nearest ? "; the nearest is --" + *nearest : "; --help lists the options"));
  } catch (const po::too_many_positional_options_error&) {
    throw InputError(
        "too many arguments. A value with spaces needs quotes, as in --grid.r '0.1, 0.2'");
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
  return values;
}

}  // namespace sgdphase

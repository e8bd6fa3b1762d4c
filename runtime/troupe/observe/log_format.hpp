#pragma once

#include "troupe/observe/log_record.hpp"

namespace troupe {

/// Append a record as one line, whatever characters its texts hold.
void write_json_line(std::string& out, const log_record& record);
void write_text_line(std::string& out, const log_record& record, bool colour);

/// Appends `text` with control characters escaped, so that it cannot steer a terminal.
void write_printable(std::string& out, std::string_view text);

} // namespace troupe

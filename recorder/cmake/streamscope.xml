<?xml version="1.0" encoding="UTF-8"?>
<!-- Tells a trace from other SQLite files by its application id. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-streamscope-trace">
    <comment>streamscope trace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="SSCP"/>
      </match>
    </magic>
  </mime-type>
</mime-info>

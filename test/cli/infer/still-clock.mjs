// Stops the journal's clock, so that only their size ends the parts, however slow the machine is.
process.uptime = () => 0;

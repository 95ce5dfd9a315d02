"""The pytest plugin that tests a robot, a program or a board file on any rig."""

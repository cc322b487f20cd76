@echo off
rem Runs an installed Synod, on Java 25 or later. SYNOD_JAVA_OPTS adds options for the JVM, such as -Xmx16g.
setlocal
set OPT_OUT_TRACKING=true
set PYTORCH_VERSION=
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME%\bin\java"
"%JAVA%" -version 2>&1 | findstr /r /c:"version .2[5-9]" /c:"version .[3-9][0-9]" >nul
if errorlevel 1 (
  echo synod: Java 25 or later is required; set JAVA_HOME 1>&2
  exit /b 1
)
"%JAVA%" -XX:+UseSerialGC -Xmn96m -XX:MaxRAMPercentage=50 -Xlog:disable --enable-native-access=ALL-UNNAMED -Dai.djl.offline=true %SYNOD_JAVA_OPTS% -cp "%~dp0..\lib\*" dev.synod.cli.Main %*
exit /b %ERRORLEVEL%

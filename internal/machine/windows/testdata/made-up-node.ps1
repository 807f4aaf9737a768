# Made-up stand-ins for what the probe calls and only Windows has.
function Get-CimInstance {
  [pscustomobject]@{ ProcessId = 4; Name = 'System'; CommandLine = $null }
  [pscustomobject]@{ ProcessId = 2412; Name = 'kubelet.exe'; CommandLine = $env:KUBELET_COMMAND }
}
function hcsdiag.exe { $global:LASTEXITCODE = [int]$env:HCSDIAG_EXIT; 'c0c0' }
function Get-HnsEndpoint { [pscustomobject]@{ ID = 'e-1'; IPAddress = '192.0.2.7' } }
